(* Domains, signals, forks and exceptions at once. The sum that it prints depends on the seed alone. *)
exception Found of int

let churn seed rounds =
  let random = Random.State.make [| seed |] and table = Hashtbl.create 16 and sum = ref 0 in
  for round = 1 to rounds do
    let key = Random.State.int random 5000 in
    Hashtbl.replace table key (List.init (key land 15) (fun i -> float (i + round)));
    if key mod 500 = 0 then ignore (Sys.opaque_identity (Bytes.create (10 * key)));
    if key = 7 then Unix.kill (Unix.getpid ()) Sys.sigusr1;
    if round = rounds / 2 then Gc.compact ();
    try raise (Found (List.length (Hashtbl.find table (key / 2)))) with
    | Found length -> sum := !sum + length
    | Not_found -> incr sum
  done;
  !sum

let rec wait () = try snd (Unix.wait ()) with Unix.Unix_error (EINTR, _, _) -> wait ()

let () =
  let seed = int_of_string Sys.argv.(1) in
  Sys.set_signal Sys.sigusr1 (Signal_handle (fun _ -> Work.steps 10));
  for child = 1 to 2 do
    if Unix.fork () = 0 then exit (churn (seed + child) 15_000 land 127)
  done;
  let domains = List.init 2 (fun i -> Domain.spawn (fun () -> churn (seed + 10 + i) 30_000)) in
  let sum = List.fold_left (fun sum domain -> sum + Domain.join domain) (churn seed 30_000) domains in
  let status () = match wait () with WEXITED code -> code | _ -> failwith "a child was killed" in
  Printf.printf "%d\n" (sum + status () + status ())
