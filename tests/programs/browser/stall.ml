(* One collection that lasts for many intervals, and then a nap or, given an argument, a wait. *)
let () =
  let kept = Array.init 3_000_000 (fun i -> Some (ref i)) in
  Gc.compact ();
  if Array.length Sys.argv > 1 then (print_endline "ready"; ignore (read_line ())) else Unix.sleepf 0.2;
  ignore (Sys.opaque_identity kept)
