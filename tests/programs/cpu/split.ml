(* [heavy] does three times the work of [light], through the same leaf, in the place asked for. *)

external call_back : (unit -> unit) -> unit = "split_call_back"
external spin_in_c : int -> int = "split_spin"
external spin_without_descriptor : int -> int = "split_spin" [@@noalloc]
external spin_on_many : int -> int -> int -> int -> int -> int -> int -> int -> int
  = "unused" "split_spin_on_many"

let[@inline never] spin rounds =
  let x = ref 1 in
  for _ = 1 to rounds do x := (!x * 31 + 7) land 0xffffff done; (* @spin *)
  !x

let[@inline never] heavy leaf rounds = 1 + leaf (3 * rounds) (* @heavy *)
let[@inline never] light leaf rounds = 1 + leaf rounds

(* Uneven turns, so that no period can line up with the sampler's. *)
let[@inline never] work leaf seconds =
  let until = Sys.time () +. seconds in
  while Sys.time () < until do
    let rounds = 20_000 + Random.int 100_000 in
    ignore (Sys.opaque_identity (heavy leaf rounds + light leaf rounds))
  done

let[@inline never] c_leaf rounds = 1 + spin_in_c rounds
let[@inline never] noalloc_leaf rounds = 1 + spin_without_descriptor rounds
let[@inline never] many_leaf rounds = 1 + spin_on_many 0 0 0 0 0 0 0 rounds

let[@inline never] place name run = run name; Sys.opaque_identity ()
let[@inline never] in_ocaml seconds = place seconds (work spin); 1
let[@inline never] in_c seconds = place seconds (work c_leaf); 1
let[@inline never] in_noalloc seconds = place seconds (work noalloc_leaf); 1
let[@inline never] in_many_arguments seconds = place seconds (work many_leaf); 1
let[@inline never] in_callback seconds = call_back (fun () -> work spin seconds); 1

let[@inline never] in_thread seconds =
  Thread.join (Thread.create (fun () -> place seconds (work spin)) ());
  1
