(* Holds unshared structures from each kind of root, prints their sizes as the runtime counts them,
   and waits for a line. Nothing in them is static data, which versions count differently. *)
external keep_in_c : 'a -> unit = "holdings_keep"

let tell name value = Printf.printf "%s %d\n" name (Obj.reachable_words (Obj.repr value))
let size = Sys.opaque_identity 1000
let[@inline never] numbers count = List.init count (fun i -> i)
let[@inline never] secret i = String.concat "-" [ "s3cr"; "3t"; string_of_int i ]

let[@inline never] make_table () =
  let table = Hashtbl.create 16 in
  for i = 1 to 20 * size do Hashtbl.replace table i (secret i) done;
  table

type tree = Leaf | Node of tree * float * tree
type ring = { mutable next : ring option; payload : float array }

let rec make_tree depth = if depth = 0 then Leaf else Node (make_tree (depth - 1), float depth, make_tree (depth - 1))

let[@inline never] make_ring () =
  let first = { next = None; payload = Array.make 7 0. } in
  let last = ref first in
  for _ = 1 to size do last := { next = Some !last; payload = Array.make 7 0. } done;
  first.next <- Some !last;
  first

let[@inline never] make_callback list = Sys.opaque_identity (fun () -> List.length list) (* @callback *)

let[@inline never] make_recursive list =
  let rec even n = if n = 0 then list else odd (n - 1) and odd n = if n = 0 then [] else even (n - 1) in
  odd

let[@inline never] make_slices () =
  let buffer = Bigarray.(Array1.create char c_layout 3_000_000) in
  List.init 100 (fun i -> Bigarray.Array1.sub buffer i 16)

let table = make_table () (* @table *)
let list = numbers (50 * size) (* @list *)
let tree = make_tree (size / 80) (* @tree *)
let ring = make_ring () (* @ring *)
let callbacks = Array.init size (fun _ -> make_callback (numbers 10)) (* @callbacks *)
let infix = Sys.opaque_identity (make_recursive (numbers 700)) (* @infix *)
let slices = make_slices () (* @slices *)
let left = Array.make size [] (* @left *)
let right = Array.make size [] (* @right *)

(* An ephemeron keeps its data only while something else keeps its key. *)
module Cache = Ephemeron.K1.Make (struct type t = int ref let equal = ( == ) let hash = ( ! ) end)

let key = Sys.opaque_identity (ref size) (* @key *)
let cache = Cache.create 1
let weak = Weak.create 1

let[@inline never] fill () =
  left.(0) <- numbers (9 * size);
  right.(0) <- left.(0);
  let kept = numbers (11 * size) and finalised = numbers (13 * size) in
  keep_in_c kept;
  tell "c_root" kept;
  Gc.finalise (fun _ -> ignore (Sys.opaque_identity finalised)) table;
  tell "finaliser" finalised;
  Cache.add cache key (numbers (17 * size));
  Cache.add cache (ref 1) (numbers (400 * size));
  Weak.set weak 0 (Some (numbers (400 * size)))

let lock = Mutex.create ()
let ready = Event.new_channel ()

let[@inline never] hold_in_thread () =
  let local = numbers (19 * size) in
  tell "hold_in_thread" local;
  Event.sync (Event.send ready ());
  Mutex.lock lock;
  assert (List.length local > 0)

let[@inline never] hold_in_main () =
  let local = numbers (3 * size) in
  tell "hold_in_main" local;
  print_endline "ready";
  ignore (input_line stdin);
  assert (List.length local > 0)

let () =
  Mutex.lock lock;
  ignore (Thread.create hold_in_thread ());
  Event.sync (Event.receive ready);
  tell "table" table; tell "list" list; tell "tree" tree; tell "ring" ring;
  tell "callbacks" callbacks; tell "slices" slices;
  fill ();
  hold_in_main ();
  ignore (Sys.opaque_identity (table, list, tree, ring, callbacks, infix, slices, left, right, key, cache, weak));
  Printf.printf "%d\n" (Hashtbl.length table + List.length list)
