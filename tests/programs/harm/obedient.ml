(* Works as each line of its input says, and answers with a line. *)
let obey verb steps =
  match verb with
  | "work" -> Work.steps steps
  | "threads" ->
      for _ = 1 to 10 do
        List.iter Thread.join (List.init 4 (fun _ -> Thread.create Work.steps (steps / 40)))
      done
  | _ -> (
      match Unix.fork () with
      | 0 -> Work.steps steps; exit 0
      | child -> assert (snd (Unix.waitpid [] child) = WEXITED 0))

let () =
  try while true do Scanf.sscanf (read_line ()) "%s %d" obey; print_endline "ok" done
  with End_of_file -> print_endline "finished"
