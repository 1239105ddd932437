(* Shapes of an OCaml 5 program. Each does 1,000,000 steps of Work in all. *)
type _ Effect.t += Yield : unit Effect.t

let spawn_all count f = List.iter Domain.join (List.init count (fun i -> Domain.spawn (f i)))

let four_domains () = spawn_all 4 (fun i () -> Work.steps (100_000 * (i + 1)))

let short_lived () = for _ = 1 to 500 do spawn_all 2 (fun _ () -> Work.steps 1000) done

let rec deep n = if n = 0 then (Work.steps 100; Effect.perform Yield; 0) else 1 + deep (n - 1)

(* Fibers grow, are suspended, and are finished by another domain. *)
let effects () =
  let suspended = ref [] in
  for _ = 1 to 5000 do
    Effect.Deep.try_with (fun () -> ignore (deep 200); Work.steps 100) ()
      { effc = (fun (type a) (effect_ : a Effect.t) ->
          match effect_ with
          | Yield -> Some (fun (k : (a, unit) Effect.Deep.continuation) ->
              suspended := (fun () -> Effect.Deep.continue k ()) :: !suspended)
          | _ -> None) }
  done;
  Domain.join (Domain.spawn (fun () -> List.iter (fun resume -> resume ()) !suspended))

(* The first domain sleeps through it all, so its backup thread joins the collections. *)
let idle_domain () =
  let input, output = Unix.pipe () in
  let worker = Domain.spawn (fun () ->
    Work.steps 1_000_000;
    ignore (Unix.write_substring output "x" 0 1)) in
  ignore (Unix.read input (Bytes.create 1) 0 1);
  Domain.join worker

let running_at_exit () =
  for _ = 1 to 2 do
    ignore (Domain.spawn (fun () -> while true do ignore (Sys.opaque_identity (ref 0)) done))
  done;
  Work.steps 1_000_000

let no_descriptors () =
  (try while true do ignore (Unix.dup Unix.stdin) done with Unix.Unix_error (EMFILE, _, _) -> ());
  four_domains ();
  print_endline "finished"

let () =
  List.assoc Sys.argv.(1)
    [ "four", four_domains; "short-lived", short_lived; "effects", effects; "idle", idle_domain;
      "running-at-exit", running_at_exit; "no-descriptors", no_descriptors ] ()
