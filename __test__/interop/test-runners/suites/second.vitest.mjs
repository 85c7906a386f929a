import { test, vi } from 'vitest'
import cases from './cases.js'

cases(test, vi)
