(* Programs that have broken other profilers, by name. *)
external set_hooks : chains:bool -> stops:bool -> unit = "stub_set_hooks"
external hook_calls : unit -> int = "stub_hook_calls"
external crash : unit -> unit = "stub_crash"
external scribble : int -> int = "stub_scribble"

let keep x = ignore (Sys.opaque_identity x)
let minors () = (Gc.quick_stat ()).minor_collections
let say_ready () = print_endline "ready"
let burn seconds = let until = Sys.time () +. seconds in while Sys.time () < until do () done

let count_signals () =
  let count = ref 0 and is_over = ref false in
  List.iter (fun signal -> Sys.set_signal signal (Signal_handle (fun _ -> incr count)))
    [ Sys.sigint; Sys.sigterm ];
  Sys.set_signal Sys.sigusr2 (Signal_handle (fun _ -> is_over := true));
  say_ready ();
  while !count = 0 do Work.steps 100 done;
  print_endline "heard";
  while not !is_over do Work.steps 100 done;
  Printf.printf "%d\n" !count

let own_timer () =
  let ticks = ref 0 in
  Sys.set_signal Sys.sigprof (Signal_handle (fun _ -> incr ticks));
  keep (Unix.setitimer ITIMER_PROF { it_interval = 0.002; it_value = 0.002 });
  let steps = ref 0 in
  while !ticks < 10 do Work.steps 1000; steps := !steps + 1000 done;
  keep (Unix.setitimer ITIMER_PROF { it_interval = 0.; it_value = 0. });
  Printf.printf "%d\n" !steps

let own_memprof () =
  let samples = ref 0 in
  let note (allocation : Gc.Memprof.allocation) = samples := !samples + allocation.n_samples; None in
  keep (Gc.Memprof.start ~sampling_rate:1e-3 { Gc.Memprof.null_tracker with alloc_minor = note });
  Work.steps 1_000_000;
  Gc.Memprof.stop ();
  Printf.printf "%d\n" !samples

let own_hooks chains () =
  set_hooks ~chains ~stops:false;
  let before = minors () in
  Work.steps 1_000_000;
  Printf.printf "%d %d\n" (hook_calls ()) (minors () - before)

let[@inline never] rec descend depth =
  if depth = 0 then (Work.steps 1_000_000; 0) else 1 + ascend (depth - 1)
and[@inline never] ascend depth = 1 + descend depth

let[@inline never] rec bottomless list = 1 + bottomless (Sys.opaque_identity [ List.length list ])

let overflow () =
  Gc.set { (Gc.get ()) with stack_limit = 1_000_000 };
  for _ = 1 to 3 do
    try keep (bottomless []) with Stack_overflow -> print_endline "caught"
  done;
  Work.steps 1_000_000

(* Each exception interrupts an allocation, which then never happens. *)
let raising_finalisers () =
  let finished = ref 0 in
  for _ = 1 to 20 do
    Gc.finalise_last (fun () -> burn 0.005; raise_notrace Exit) (Sys.opaque_identity (ref 0));
    try
      while true do
        keep (!finished, !finished); (* @interrupted *)
        incr finished
      done
    with Exit -> ()
  done;
  Printf.printf "%d\n" !finished

let raise_then_compute () =
  Gc.finalise (fun _ -> raise Exit) (Sys.opaque_identity (ref 0));
  (try Gc.full_major (); Gc.full_major () with Exit -> print_endline "raised");
  Sys.set_signal Sys.sigusr1 (Signal_handle (fun _ -> raise Exit));
  (try Unix.kill (Unix.getpid ()) Sys.sigusr1; Work.steps 1000 with Exit -> print_endline "raised");
  burn 0.3

let explicit () =
  let data = List.init 150_000 string_of_int in
  for _ = 1 to 9 do
    let before = Sys.time () in
    Gc.full_major ();
    Gc.compact ();
    Printf.printf "%f\n" (Sys.time () -. before)
  done;
  keep (List.length data)

let tunes_itself () =
  if Sys.getenv_opt "OCAMLRUNPARAM" = None then
    Gc.set { (Gc.get ()) with minor_heap_size = 1 lsl 20; space_overhead = 200 };
  Work.steps 1_000_000;
  Printf.printf "%d\n" (minors ())

let bigarrays () =
  for _ = 1 to 100 do
    let array = Bigarray.(Array1.create float64 c_layout 10_000) in
    for start = 0 to 99 do keep (Bigarray.Array1.sub array start 5000) done
  done

let selects () =
  for _ = 1 to 100 do Work.steps 10_000; keep (Unix.select [] [] [] 0.002) done

(* Works each time that it is given a line. *)
let on_demand () =
  say_ready ();
  try
    while true do
      Work.steps (int_of_string (read_line ()));
      Gc.full_major ();
      print_endline "done"
    done
  with End_of_file -> print_endline "finished"

let scribbles skipped () =
  Work.steps 100_000;
  Printf.printf "%d\n" (scribble skipped);
  let data = List.init 500_000 Fun.id in
  Gc.compact ();
  Printf.printf "%d\n" (List.fold_left ( + ) 0 data)

let () =
  List.assoc Sys.argv.(1)
    [ "exit-3", (fun () -> Work.steps 1_000_000; exit 3);
      "crash", (fun () -> Work.steps 1_000_000; crash ());
      "brief", (fun () -> Work.steps 100);
      "echo", (fun () -> print_endline (read_line ()); prerr_endline "to stderr");
      "sleeps", (fun () -> Work.steps 1_000_000; Unix.sleepf 0.5);
      "deep", (fun () -> keep (descend 1_000_000));
      "stops-in-collection", (fun () -> set_hooks ~chains:true ~stops:true; Work.steps 1_000_000);
      "signals", count_signals; "own-timer", own_timer; "own-memprof", own_memprof;
      "chained-hooks", own_hooks true; "replaced-hooks", own_hooks false; "overflow", overflow;
      "raising-finalisers", raising_finalisers; "raise-then-compute", raise_then_compute;
      "explicit", explicit; "tunes-itself", tunes_itself; "bigarrays", bigarrays;
      "selects", selects; "on-demand", on_demand;
      "scribbles-all", scribbles 0; "scribbles-counters", scribbles 4096 ]
    ()
