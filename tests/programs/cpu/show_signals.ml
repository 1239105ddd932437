(* Prints its timers, and the signals that it catches. *)
let show path is_wanted =
  let channel = open_in path in
  try
    while true do
      let line = input_line channel in
      if is_wanted line then print_endline line
    done
  with End_of_file -> close_in channel

let () =
  show "/proc/self/timers" (fun _ -> true);
  show "/proc/self/status" (fun line -> List.hd (String.split_on_char ':' line) = "SigCgt")
