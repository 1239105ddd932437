(* Stays in one tight loop, which allocates, for as many turns as its argument says. *)

let[@inline never] spin turns =
  let sum = ref 0 in
  for i = 1 to turns do
    ignore (Sys.opaque_identity (i, !sum));
    sum := !sum + (i land 1)
  done;
  !sum

let () =
  print_endline "started";
  let turns = int_of_string Sys.argv.(1) in
  assert (spin turns = (turns + 1) / 2)
