// What d3-transition, which the flame graph's library loads, adds to a selection.
import "d3-selection";

declare module "d3-selection" {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- they must match the original's
  interface Selection<GElement extends BaseType, Datum, PElement extends BaseType, PDatum> {
    interrupt(): this;
  }
}
