(* Programs whose GC time has one known cause, on the marked line. With [fixed], each follows the
   remedy that gcblame gives. [scale] multiplies the work. *)
type handle

external open_handle : int -> handle = "troubles_open_handle"
external speed_up : int -> unit = "troubles_speed_up"
external add_root : 'a -> bool -> unit = "troubles_add_root"

let fixed = Array.mem "fixed" Sys.argv
let scale = try int_of_string (Sys.getenv "SCALE") with Not_found -> 1
let keep x = ignore (Sys.opaque_identity x)
let repeat count f = for i = 1 to count * scale do f i done
let[@inline never] churn count = for i = 1 to count do keep (i, i) done

(* Data that is there before the trouble starts, and stays. *)
let beside_data blocks f =
  let data = Array.init (blocks / 200) (fun _ -> Array.init 200 (fun i -> Some i)) in
  f ();
  keep data

let forced_minor () =
  let old = ref 0 in
  Gc.minor ();
  repeat 8_000 (fun i ->
      let request = List.init 300 (fun j -> (i, j)) in
      let table = Array.make 400 (if fixed then old else ref i) in (* @forced_minor *)
      keep (request, table))

let custom_ratio () =
  let recent = Array.make 1000 None and rows = Array.make 500 [] in
  beside_data 200_000 @@ fun () ->
  repeat 40_000 (fun i ->
      recent.(i mod 1000) <- Some (open_handle (if fixed then 10_000_000 else 400)); (* @custom_ratio *)
      rows.(i mod 500) <- [ (i, i); (i, i) ])

let gc_speed () =
  beside_data 200_000 @@ fun () ->
  repeat 20_000 (fun _ ->
      speed_up (if fixed then 10_000_000 else 100); (* @gc_speed *)
      churn 500)

let bigarrays bytes () =
  let create () = Bigarray.(Array1.create char c_layout bytes) |> Sys.opaque_identity in (* @bigarrays *)
  let reused = create () in
  beside_data 200_000 @@ fun () ->
  repeat (1_000_000_000 / bytes) (fun _ ->
      keep (if fixed then reused else create ());
      churn (bytes / 50))

let rec total n = if n = 0 then 0 else (churn 20; n + total (n - 1)) (* @deep_stack *)
let rec total_fixed sum n = if n = 0 then sum else (churn 20; total_fixed (sum + n) (n - 1))
let deep_stack () = repeat 2 (fun _ -> keep (if fixed then total_fixed 0 300_000 else total 300_000))

(* Not tail-recursive in any version. *)
let deep_library () =
  let items = List.init 100_000 Fun.id and add item sum = churn 40; item + sum in
  repeat 8 (fun _ ->
      keep (if fixed then List.fold_left (Fun.flip add) 0 items else List.fold_right add items 0)) (* @deep_library *)

let global_roots () =
  for i = 1 to 50_000 do
    add_root (ref i) fixed (* @global_roots *)
  done;
  repeat 300 (fun _ -> churn 100_000)

let remembered_set () =
  let slots = Array.make 200_000 None in
  repeat 300 (fun i ->
      churn 100_000;
      Array.fill slots 0 (Array.length slots) (if fixed then None else Some i)) (* @remembered_set *)

module Keyed = Ephemeron.K1.Make (struct type t = int ref let equal = ( == ) let hash key = !key end)

let ephemerons () =
  let links = 20_000 and table = Keyed.create 16 in
  let keys = Array.init (links + 1) ref and ring = Array.make 5_000 (0, 0) in
  for i = 0 to links - 1 do
    let at = i * 7919 mod links in
    Keyed.add table keys.(at) keys.(at + 1) (* @ephemerons *)
  done;
  let held = if fixed then keys else [| keys.(0) |] in
  repeat 60_000_000 (fun i -> ring.(i mod 5_000) <- (i, i));
  keep (held, table)

type term = { id : int; a : int; b : int; c : int; d : int; e : int; f : int }

module Terms = Weak.Make (struct type t = term let equal x y = x.id = y.id let hash x = x.id end)

let weak () =
  let table = Terms.create 4096 in
  repeat 800_000 (fun i ->
      let term = { id = i; a = i; b = i; c = i; d = i; e = i; f = i } in
      keep (if fixed && i mod 1000 > 0 then term else Terms.merge table term)) (* @weak *)

(* As a reactive library keeps the dependants of each signal. *)
let weak_dependants () =
  let signals = Array.make 200_000 (Weak.create 0) and ring = Array.make 100_000 (0, 0) in
  let dependant = ref 0 in
  for i = 0 to (if fixed then 200 else Array.length signals - 1) do
    signals.(i) <- Weak.create 20; (* @weak_dependants *)
    Weak.fill signals.(i) 0 20 (Some dependant)
  done;
  repeat 20_000 (fun i -> keep (Bytes.create 16_000); ring.(i mod 100_000) <- (i, i));
  keep (signals, dependant)

let gc_stat () =
  beside_data 400_000 @@ fun () ->
  repeat 40 (fun _ ->
      churn 100_000;
      keep (if fixed then Gc.quick_stat () else Gc.stat ())) (* @gc_stat *)

let explicit () =
  beside_data 200_000 @@ fun () ->
  repeat 20 (fun i ->
      churn 200_000;
      if (not fixed) || i = 1 then Gc.compact ()) (* @explicit *)

let compaction () =
  let reused = Bytes.create (if fixed then 100_000_000 else 0) and ring = Array.make 2_000 [] in
  beside_data 400_000 @@ fun () ->
  repeat 4 (fun _ ->
      keep (if fixed then reused else Bytes.create 100_000_000); (* @compaction *)
      for i = 1 to 100_000 do ring.(i mod 2_000) <- [ i ]; churn 100 done)

(* The heap never gets sparse enough to be compacted, but the collector stops the program to see. *)
let compaction_check () =
  Gc.set { (Gc.get ()) with max_overhead = (if fixed then 1_000_000 else 60) };
  beside_data 1_000_000 @@ fun () ->
  repeat 300 (fun _ ->
      keep (Bytes.create 1_000_000); (* @compaction_check *)
      churn 100_000)

(* Small holes between blocks that stay, in the way of every larger block. *)
let free_list () =
  Gc.set { (Gc.get ()) with allocation_policy = (if fixed then 2 else 0); major_heap_increment = 65_536 };
  let cells = Array.init 5_000_000 (fun i -> Some i) and rows = ref [] in
  Gc.minor ();
  Array.iteri (fun i _ -> if i land 1 = 0 then cells.(i) <- None) cells;
  repeat 50_000 (fun _ -> rows := String.make 1600 'x' :: !rows);
  keep (cells, rows)

(* The same, where only some collections meet the holes, among many that a bystander brings on. *)
let rare_search () =
  Gc.set { (Gc.get ()) with allocation_policy = (if fixed then 2 else 0); major_heap_increment = 65_536 };
  let cells = Array.init 3_000_000 (fun i -> Some i) and rows = ref [] in
  Gc.minor ();
  Array.iteri (fun i _ -> if i land 1 = 0 then cells.(i) <- None) cells;
  Gc.full_major ();
  repeat 60_000 (fun _ -> churn 2000; rows := String.make 1600 'x' :: !rows); (* @rare_search *)
  keep (cells, rows)

type point = { mutable x : int; mutable y : int }

let promotion () =
  let points = Array.init 300_000 (fun i -> { x = i; y = i }) in
  repeat 6_000_000 (fun i ->
      let at = i * 7919 mod 300_000 in
      if fixed then (points.(at).x <- i; points.(at).y <- i) else points.(at) <- { x = i; y = i }) (* @promotion *)

let barely () =
  if fixed then Gc.set { (Gc.get ()) with minor_heap_size = 4 * 256 * 1024 };
  let ring = Array.make 2_000 [||] in
  repeat 4_000_000 (fun i -> ring.(i mod 2_000) <- Array.make 30 i) (* @barely *)

let direct_major () =
  let reused = Bytes.create 8192 in
  beside_data 200_000 @@ fun () ->
  repeat 60_000 (fun _ ->
      keep (if fixed then reused else Bytes.create 8192); (* @direct_major *)
      churn 300)

let large_buffer () =
  beside_data 200_000 @@ fun () ->
  repeat 10_000 (fun i ->
      let buffer = Buffer.create (if fixed then 16 else 65_536) in (* @large_buffer *)
      Buffer.add_string buffer (string_of_int i);
      keep buffer;
      churn 1000)

let string_append () =
  let text = ref "" and buffer = Buffer.create 16 in
  beside_data 200_000 @@ fun () ->
  repeat 10_000 (fun _ ->
      if fixed then Buffer.add_string buffer "some words" else text := !text ^ "some words"; (* @string_append *)
      churn 1000)

let list_append () =
  repeat 1 (fun _ ->
      let items = ref [] in
      for i = 1 to 7_000 do
        items := if fixed then i :: !items else !items @ [ i ] (* @list_append *)
      done;
      keep (if fixed then List.rev !items else !items))

let finalisers () =
  let release state = state.(0) <- 0 in
  repeat 2_000_000 (fun i ->
      let state = Array.make 8 i in
      if fixed then Fun.protect ~finally:(fun () -> release state) (fun () -> churn 10)
      else (Gc.finalise release state; churn 10)) (* @finalisers *)

let last_finalisers () =
  let released = ref 0 in
  repeat 3_000_000 (fun i ->
      let release () = released := !released + i in
      if fixed then Fun.protect ~finally:release (fun () -> churn 3)
      else (Gc.finalise_last release (Sys.opaque_identity (ref i)); churn 3)) (* @last_finalisers *)

let unmarshal () =
  let message = Marshal.to_string (List.init 20_000 (fun i -> (i, i))) [] in
  let shared = Marshal.from_string message 0 in
  beside_data 200_000 @@ fun () ->
  repeat 300 (fun _ ->
      keep (if fixed then shared else Marshal.from_string message 0); (* @unmarshal *)
      churn 100_000)

let small_minor_heap () =
  if not fixed then Gc.set { (Gc.get ()) with minor_heap_size = 4096 };
  repeat 20_000 (fun i -> keep (List.init 400 (fun j -> (i, j))))

let small_overhead () =
  if not fixed then Gc.set { (Gc.get ()) with space_overhead = 5 };
  let ring = Array.make 20_000 [] in
  beside_data 500_000 @@ fun () -> repeat 1_000_000 (fun i -> ring.(i mod 20_000) <- [ i ]; churn 20)

(* Before 5.1, List.map allocates with a frame on the stack for each item. *)
let long_map () =
  let items = List.init 100_000 Fun.id in
  repeat 100 (fun _ ->
      keep (List.map succ items); (* @long_map *)
      keep items)

(* A cell that has been taken still points to the next. *)
let queue () =
  let cells = Queue.create () and ring = Array.make 2 [||] in
  Queue.push [||] cells;
  repeat 4_000_000 (fun i ->
      let item = Array.make 20 i in (* @queue *)
      if fixed then (ring.(i land 1) <- item; keep ring.(1 - (i land 1)))
      else (Queue.push item cells; keep (Queue.pop cells)))

type stream = Next of int array * stream Lazy.t

let rec stream i = Next (Array.make 20 i, lazy (stream (i + 1))) (* @lazy_stream *)
let rec sequence i () = Seq.Cons (Array.make 20 i, sequence (i + 1))
let rec read_stream left (Next (_, rest)) = if left > 0 then read_stream (left - 1) (Lazy.force rest)

let rec read_sequence left next =
  match next () with Seq.Cons (_, rest) when left > 0 -> read_sequence (left - 1) rest | _ -> ()

let lazy_stream () =
  repeat 1 (fun _ ->
      if fixed then read_sequence 4_000_000 (sequence 0) else read_stream 4_000_000 (stream 0))

let temporary_array () =
  repeat 10_000 (fun _ ->
      let slots = Array.make 300 [||] in
      for i = 0 to 299 do
        slots.(i) <- Array.make 20 i (* @temporary_array *)
      done;
      for i = 0 to 299 do keep slots.(i); if fixed then slots.(i) <- [||] done)

(* Each block is alive for this many minor heaps. *)
let outliving () =
  let slots = truncate (float_of_string Sys.argv.(2) *. 262_144. /. 31.) in
  let ring = Array.make slots [||] in
  repeat 3_000_000 (fun i -> ring.(i mod slots) <- Array.make 30 i)

(* Cycles come so fast that OCaml 4.13 takes the heap for sparse after each. *)
let channels () =
  let index = Array.init 300_000 (fun i -> Some (string_of_int i)) and reused = open_in "/dev/null" in
  repeat 15_000 (fun _ ->
      if fixed then seek_in reused 0 else close_in (open_in "/dev/null"); (* @channels *)
      churn 100);
  keep index

let[@inline never] half x = x *. 0.5 (* @boxing *)
let[@inline always] inlined_half x = x *. 0.5

let boxing () =
  let halves = Array.make 256 3. in
  for i = 1 to 100_000_000 * scale do
    let x = halves.(i land 255) +. 1. in
    halves.(i land 255) <- (if fixed then inlined_half x else half x)
  done;
  keep halves

let healthy () = repeat 50 (fun _ -> keep (Digest.string (String.make 1000 'x')); churn 1_000_000)

let all =
  [ ("forced_minor", forced_minor); ("custom_ratio", custom_ratio); ("gc_speed", gc_speed);
    ("small_bigarrays", bigarrays 65_536); ("large_bigarrays", bigarrays 262_144);
    ("deep_stack", deep_stack); ("deep_library", deep_library); ("global_roots", global_roots);
    ("remembered_set", remembered_set); ("ephemerons", ephemerons); ("weak", weak);
    ("weak_dependants", weak_dependants); ("gc_stat", gc_stat); ("explicit", explicit);
    ("compaction", compaction); ("compaction_check", compaction_check); ("free_list", free_list);
    ("rare_search", rare_search);
    ("promotion", promotion); ("barely", barely); ("direct_major", direct_major);
    ("large_buffer", large_buffer); ("string_append", string_append); ("list_append", list_append);
    ("finalisers", finalisers); ("queue", queue); ("lazy_stream", lazy_stream);
    ("temporary_array", temporary_array); ("outliving", outliving); ("channels", channels);
    ("last_finalisers", last_finalisers); ("unmarshal", unmarshal); ("long_map", long_map);
    ("small_minor_heap", small_minor_heap); ("small_overhead", small_overhead);
    ("boxing", boxing); ("healthy", healthy) ]

let () = Option.iter (fun run -> run ()) (List.assoc_opt Sys.argv.(1) all)
