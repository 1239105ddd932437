(* Works, and then prints its memory map. *)

let () =
  Work.steps 1_000_000;
  let maps = open_in "/proc/self/maps" in
  try
    while true do
      print_endline (input_line maps)
    done
  with End_of_file -> ()
