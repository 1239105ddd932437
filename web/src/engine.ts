// gcblame's own analysis, as WebAssembly: see src/page/engine.h and reply.h.
import * as data from "./data";

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  room(sizeBytes: number): number;
  open(packed: number): void;
  select(fromNs: number, toNs: number): void;
  rows(grouping: number, limit: number): void;
  labels(grouping: number, row: number): void;
  margins(file: number, lineCount: number): void;
  costs(metric: number): void;
  holders(): void;
}

type Container = Record<string, unknown> | unknown[];

/** Builds a value from the engine's calls. */
class Reply {
  memory = new WebAssembly.Memory({ initial: 0 });
  private open: Container[] = [];
  private readonly keys = new Map<number, string>();
  private readonly decoder = new TextDecoder();

  // An address arrives as a signed number.
  readonly imports = {
    object: (key: number) => this.open.push(this.put(key, {})),
    list: (key: number) => this.open.push(this.put(key, [])),
    end: () => this.open.pop(),
    number: (key: number, value: number) => this.put(key, value),
    flag: (key: number, value: number) => this.put(key, !!value),
    text: (key: number, at: number) => this.put(key, this.textAt(at >>> 0)),
    numbers: (key: number, at: number, count: number) =>
      this.put(key, new Float64Array(this.memory.buffer, at >>> 0, count).slice()),
    indexes: (key: number, at: number, count: number) =>
      this.put(key, new Uint32Array(this.memory.buffer, at >>> 0, count).slice()),
  };

  to<Value>(question: () => void): Value {
    const answer = {};
    this.open = [answer];
    question();
    return answer as Value;
  }

  private textAt(at: number): string {
    if (!at) return "";
    const bytes = new Uint8Array(this.memory.buffer, at);
    return this.decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  private put<Value>(key: number, value: Value): Value {
    const container = this.open[this.open.length - 1];
    if (Array.isArray(container)) {
      container.push(value);
    } else {
      let name = this.keys.get(key);
      if (!name) this.keys.set(key, (name = this.textAt(key)));
      container[name] = value;
    }
    return value;
  }
}

/** The analysis calls on the system only to say that memory has run out, and to exit. */
const system = new Proxy(
  {},
  {
    get: () => () => {
      throw new Error("the profile needs more memory than this browser gives a page");
    },
  },
);

export class Engine {
  readonly slices: data.Slice[];
  readonly tree: data.Tree;

  private constructor(
    private readonly core: Exports,
    private readonly reply: Reply,
    packed: ArrayBuffer,
  ) {
    reply.memory = core.memory;
    core._initialize();
    const at = core.room(packed.byteLength);
    new Uint8Array(core.memory.buffer).set(new Uint8Array(packed), at >>> 0);
    const opened = reply.to<Pick<Engine, "slices" | "tree">>(() => core.open(at));
    this.slices = opened.slices;
    this.tree = opened.tree;
  }

  static async start(): Promise<Engine> {
    const reply = new Reply();
    const imports = { reply: reply.imports, wasi_snapshot_preview1: system };
    const [{ instance }, packed] = await Promise.all([
      data
        .embedded("engine")
        .arrayBuffer()
        .then((code) => WebAssembly.instantiate(code, imports)),
      data.embedded("profile").arrayBuffer(),
    ]);
    return new Engine(instance.exports as unknown as Exports, reply, packed);
  }

  /** Null if nothing was recorded then. The other methods speak of the last range that had some. */
  select(fromNs: number, toNs: number): data.Overview | null {
    const overview = this.reply.to<data.Overview>(() => this.core.select(fromNs, toNs));
    return overview.metrics ? overview : null;
  }

  rows(grouping: data.Grouping, limit: number): data.Rows {
    return this.reply.to(() => this.core.rows(data.groupings.indexOf(grouping), limit));
  }

  labels(grouping: data.Grouping, row: data.Row): data.Labels {
    return this.reply.to(() => this.core.labels(data.groupings.indexOf(grouping), row.position));
  }

  margins(source: data.SourceFile): data.Margins {
    return this.reply.to(() => this.core.margins(source.string, source.lines.length));
  }

  costs(metric: data.Metric): data.TreeCosts {
    return this.reply.to(() => this.core.costs(data.metrics.indexOf(metric)));
  }

  holders(): data.Holders | null {
    const holders = this.reply.to<data.Holders>(() => this.core.holders());
    return holders.frames ? holders : null;
  }
}
