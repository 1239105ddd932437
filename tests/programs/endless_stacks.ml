(* Nearly every allocation has a stack never seen before. Does a round for each line that it reads,
   and then answers "done". A round allocates 300,000 words on the marked line. *)

let kept = Array.make 4096 []

let[@inline never] rec descend depth path =
  if depth = 0 then begin
    kept.(path land 4095) <- [ path ] (* @leaf *);
    0
  end
  else
    match (path lsr (2 * depth - 2)) land 3 with
    | 0 -> 1 + descend (depth - 1) path
    | 1 -> 2 * descend (depth - 1) path
    | 2 -> 3 - descend (depth - 1) path
    | _ -> 4 lxor descend (depth - 1) path

let () =
  Printf.printf "%d\n%!" (Unix.getpid ());
  try
    while true do
      ignore (read_line ());
      for _ = 1 to 100_000 do
        ignore (descend 30 ((Random.bits () lsl 30) lor Random.bits ()))
      done;
      print_endline "done"
    done
  with End_of_file -> exit 3
