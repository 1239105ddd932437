(* Prints how often its hook ran while it was not installed. *)
external hook : bool -> int = "stub_hook"

let () =
  for _ = 1 to 6 do
    ignore (hook true);
    Work.steps 300_000;
    let calls = hook false in
    Work.steps 300_000;
    Printf.printf "%d " (hook true - calls);
    ignore (hook false)
  done
