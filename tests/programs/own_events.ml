(* Reads its own runtime events, and prints how many minor collections they show. *)
let () =
  Runtime_events.start ();
  let cursor = Runtime_events.create_cursor None and minors = ref 0 in
  let runtime_begin _ _ phase = if phase = Runtime_events.EV_MINOR then incr minors in
  let before = (Gc.quick_stat ()).minor_collections in
  Work.steps 1_000_000;
  let after = (Gc.quick_stat ()).minor_collections in
  ignore (Runtime_events.read_poll cursor (Runtime_events.Callbacks.create ~runtime_begin ()) None);
  Printf.printf "%d %d\n" !minors (after - before)
