type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false

/** `exactly<T>()(value)` compiles only if the type of `value` is `T` itself, so `any` does not pass. */
export function exactly<Wanted>(): <Found>(
  value: Found,
  ...mismatch: Same<Wanted, Found> extends true ? [] : [never]
) => void
