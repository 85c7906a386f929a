// The first argument of `res.upgrade()`.

// biome-ignore lint/suspicious/noConfusingVoidType: it makes the argument optional
type NoData = undefined | void

/** As `unknown`, which would swallow the `void`. */
export type AnyData = NonNullable<unknown> | null | NoData

/** A socket that is given no data has `{}`, so it may be left out only where that fits. */
export type UpgradeData<UserData> = unknown extends UserData
  ? AnyData
  : UserData | (NonNullable<unknown> extends UserData ? NoData : never)
