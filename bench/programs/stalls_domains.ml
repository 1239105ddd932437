let work_and_rest () =
  Stall_meter.ignore_requests ();
  while true do
    ignore (Sys.opaque_identity (List.init 1000 Fun.id));
    Unix.sleepf 0.001
  done

let () =
  ignore (List.init 2 (fun _ -> Domain.spawn work_and_rest));
  Stall_meter.run ()
