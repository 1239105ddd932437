(* Does what each line of its input says, and answers with a line. *)
external filter : bool -> int list -> int = "stub_filter"

let status = function Unix.WEXITED 0 -> "ok" | _ -> "killed"

let obey = function
  | "forbid" :: calls -> string_of_int (filter false (List.map int_of_string calls))
  | "keep" :: calls -> string_of_int (filter true (List.map int_of_string calls))
  | [ "work"; steps ] -> Work.steps (int_of_string steps); Gc.full_major (); "ok"
  | [ "run" ] -> status (Unix.system "true")
  | _ -> (
      match Unix.fork () with
      | 0 -> Work.steps 500_000; exit 0
      | child -> status (snd (Unix.waitpid [] child)))

let () =
  try while true do print_endline (obey (String.split_on_char ' ' (read_line ()))) done
  with End_of_file -> print_endline "finished"
