(* One collection that lasts for many intervals, and then a nap. *)
let () =
  let kept = Array.init 3_000_000 (fun i -> Some (ref i)) in
  Gc.compact ();
  Unix.sleepf 0.2;
  ignore (Sys.opaque_identity kept)
