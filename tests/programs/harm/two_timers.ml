(* Its own signals come at the same ticks as gcblame's samples. *)
let () =
  List.iter
    (fun (signal, timer) ->
      Sys.set_signal signal (Signal_handle ignore);
      ignore (Unix.setitimer timer { it_interval = 0.001; it_value = 0.001 }))
    Sys.[ sigalrm, Unix.ITIMER_REAL; sigprof, ITIMER_PROF; sigvtalrm, ITIMER_VIRTUAL ];
  while Sys.time () < 0.7 do Work.steps 10_000 done;
  print_string "ok"
