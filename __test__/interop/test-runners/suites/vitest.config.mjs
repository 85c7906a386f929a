export default { test: { include: ['*.vitest.mjs'], setupFiles: ['./vitest-setup.mjs'] } }
