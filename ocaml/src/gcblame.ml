type phases = {
  minor : float;
  mark : float;
  sweep : float;
  compact : float;
  sync : float;
  other : float;
}

type percentiles = { p50 : float; p99 : float; max : float }

(* stubs.c and alarms.c know the order of the fields of these three records. *)
type totals = { cpu_ns : int; phase_ns : int array; buckets : int array; longest_ns : int }
type words = { mutable young : int; mutable promoted : int; mutable direct : int }
type alarm = { mutable is_active : bool; callback : unit -> unit } [@@warning "-69"]

type stat = {
  cpu_s : float;
  gc_cpu_s : float;
  share_of_cpu : float;
  phases_s : phases;
  minor_collections : int;
  major_cycles : int;
  compactions : int;
  pauses : int;
  pause_s : percentiles option;
  totals : totals;
}

type measurement = { gc : stat; minor_words : int; promoted_words : int; direct_major_words : int }

external read_totals : unit -> totals = "gcblame_read_totals"
external bucket_ns : int -> int = "gcblame_bucket_ns" [@@noalloc]

(* Not [@@noalloc], which would leave the runtime's copy of the allocation pointer stale. *)
external read_words : words -> unit = "gcblame_read_words"
external add_alarm : alarm -> unit = "gcblame_add_alarm"

let seconds ns = float_of_int ns *. 1e-9
let sum = Array.fold_left ( + ) 0

(* The length of the pause that [rank] pauses are no longer than. *)
let pause_of_rank totals rank =
  let rec find bucket seen =
    let seen = seen + totals.buckets.(bucket) in
    if seen >= rank then bucket_ns bucket else find (bucket + 1) seen
  in
  seconds (min (find 0 0) totals.longest_ns)

let percentiles totals pauses =
  let at percent = pause_of_rank totals (((pauses * percent) + 99) / 100) in
  if pauses = 0 then None else Some { p50 = at 50; p99 = at 99; max = at 100 }

let summarise totals ~minor_collections ~major_cycles ~compactions =
  let gc_ns = sum totals.phase_ns and pauses = sum totals.buckets in
  let phase i = seconds totals.phase_ns.(i) in
  {
    cpu_s = seconds totals.cpu_ns;
    gc_cpu_s = seconds gc_ns;
    (* Another domain's pause is booked as it ends, so it can overhang a short span. *)
    share_of_cpu = float_of_int gc_ns /. float_of_int (max 1 (max gc_ns totals.cpu_ns));
    phases_s =
      {
        minor = phase 0;
        mark = phase 1;
        sweep = phase 2;
        compact = phase 3;
        sync = phase 4;
        other = phase 5;
      };
    minor_collections;
    major_cycles;
    compactions;
    pauses;
    pause_s = percentiles totals pauses;
    totals;
  }

let stat () =
  let counts = Gc.quick_stat () in
  summarise (read_totals ()) ~minor_collections:counts.minor_collections
    ~major_cycles:counts.major_collections ~compactions:counts.compactions

let diff ~earlier later =
  let before = earlier.totals and after = later.totals in
  if after.cpu_ns < before.cpu_ns then invalid_arg "Gcblame.diff: ~earlier is the later of the two";
  summarise
    {
      cpu_ns = after.cpu_ns - before.cpu_ns;
      phase_ns = Array.map2 ( - ) after.phase_ns before.phase_ns;
      buckets = Array.map2 ( - ) after.buckets before.buckets;
      longest_ns = after.longest_ns;
    }
    ~minor_collections:(later.minor_collections - earlier.minor_collections)
    ~major_cycles:(later.major_cycles - earlier.major_cycles)
    ~compactions:(later.compactions - earlier.compactions)

let pp out stat =
  Format.fprintf out "GC took %.1f%% of %.3f s CPU: %d minor collections, %d major cycles"
    (100. *. stat.share_of_cpu) stat.cpu_s stat.minor_collections stat.major_cycles;
  stat.pause_s
  |> Option.iter (fun pause ->
         Format.fprintf out "; pauses: median %.2f ms, p99 %.2f ms, longest %.2f ms"
           (1e3 *. pause.p50) (1e3 *. pause.p99) (1e3 *. pause.max))

let measure f =
  let before = { young = 0; promoted = 0; direct = 0 } in
  let after = { young = 0; promoted = 0; direct = 0 } in
  let earlier = stat () in
  read_words before;
  let result = f () in
  read_words after;
  let gc = diff ~earlier (stat ()) in
  ( result,
    {
      gc;
      minor_words = after.young - before.young;
      promoted_words = after.promoted - before.promoted;
      direct_major_words = after.direct - before.direct;
    } )

let create_start_alarm callback =
  let alarm = { is_active = true; callback } in
  add_alarm alarm;
  alarm

let delete_alarm alarm = alarm.is_active <- false
