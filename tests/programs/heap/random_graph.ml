(* Builds the graph on standard input and exits. A line is a block: its length, and the blocks that
   it points to. The last line has the blocks that each root points to. *)
let make () = Array.make (Sys.opaque_identity 1) (Obj.repr 0)
let root0 = make () (* @root0 *)
let root1 = make ()
let root2 = make ()
let root3 = make ()
let root4 = make ()
let root5 = make ()
let numbers () = List.map int_of_string (String.split_on_char ' ' (input_line stdin))

let[@inline never] build () =
  let rows = Array.init (List.hd (numbers ())) (fun _ -> numbers ()) in
  let blocks = Array.map (fun row -> Array.make (List.hd row) (Obj.repr 0)) rows in
  Array.iteri (fun i row -> List.iteri (fun field j -> blocks.(i).(field) <- Obj.repr blocks.(j)) (List.tl row)) rows;
  List.iter2 (fun root j -> root.(0) <- Obj.repr blocks.(j)) [ root0; root1; root2; root3; root4; root5 ] (numbers ())

let () = build ()
