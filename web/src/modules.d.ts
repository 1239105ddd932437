declare module "*.css";

// The package has no types. These are the parts that flame.ts uses.
declare module "d3-flame-graph" {
  export interface Box<Datum> {
    data: Datum;
    x0: number;
    x1: number;
  }
  export interface Tooltip<Datum> {
    (): void;
    show(event: MouseEvent, box: Box<Datum>): void;
    hide(): void;
  }
  export interface Chart<Datum> {
    (selection: unknown): void;
    width(pixels: number): this;
    height(pixels: number): this;
    cellHeight(pixels: number): this;
    inverted(isRootOnTop: boolean): this;
    transitionDuration(ms: number): this;
    tooltip(tooltip: Tooltip<Datum>): this;
    setColorMapper(color: (box: Box<Datum>) => string): this;
    onClick(handler: (box: Box<Datum>) => void): this;
  }
  export default function flamegraph<Datum>(): Chart<Datum>;
}
