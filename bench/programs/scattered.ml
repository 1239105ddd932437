(* Two structures of like size, one in address order and one scattered. After a line on its input it
   prints the seconds that a major cycle spends on each. *)
let in_order = Array.make 1 [||]
let scattered : (int, int ref) Hashtbl.t = Hashtbl.create 1_000_000

let cycle_s () =
  Gc.full_major ();
  let once _ = let start = Sys.time () in Gc.major (); Sys.time () -. start in
  List.fold_left min infinity (List.init 5 once)

let () =
  in_order.(0) <- Array.init 2_500_000 ref;
  for i = 1 to 1_000_000 do Hashtbl.add scattered i (ref i) done;
  print_endline "ready";
  ignore (input_line stdin);
  let both = cycle_s () in
  Hashtbl.clear scattered;
  Gc.compact ();
  let one = cycle_s () in
  Printf.printf "%f %f\n" one (both -. one)
