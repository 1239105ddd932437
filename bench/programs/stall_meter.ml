(* Reads the clock without pause. At each SIGUSR1 it prints the longest time, in seconds, between
   two readings since the last one. Its argument is a number of sleeping threads to keep. *)

let ignore_requests () = ignore (Thread.sigmask SIG_BLOCK [ Sys.sigusr1 ])

let run () =
  let longest = ref 0. in
  let answer _ =
    Printf.printf "%f\n%!" !longest;
    longest := 0.
  in
  for _ = 1 to int_of_string Sys.argv.(1) do
    ignore (Thread.create (fun () -> ignore_requests (); Unix.sleep 1_000_000) ())
  done;
  Sys.set_signal Sys.sigusr1 (Signal_handle answer);
  print_endline "0";
  let rec loop before =
    let now = Unix.gettimeofday () in
    if now -. before > !longest then longest := now -. before;
    loop now
  in
  loop (Unix.gettimeofday ())
