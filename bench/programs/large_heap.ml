(* large_heap SHAPE MEGABYTES: fills the heap with small blocks. Then a line on its input makes it
   collect without pause, which rewrites every page. *)
let bytes = 1_000_000 * int_of_string Sys.argv.(2)

(* Ten words for each entry, and one or two of the table's array, reached in random order. *)
let table : (int, int ref * int) Hashtbl.t =
  Hashtbl.create (if Sys.argv.(1) = "table" then bytes / 88 else 1)

let lists =
  Array.init (if Sys.argv.(1) = "lists" then bytes / 4000 else 0) (fun _ -> List.init 100 ref)

let () =
  if Sys.argv.(1) = "table" then for i = 1 to bytes / 88 do Hashtbl.add table i (ref i, i) done;
  print_endline "ready";
  ignore (input_line stdin);
  while true do
    ignore (Gc.major_slice 1_000_000);
    for i = 1 to 1_000_000 do ignore (Sys.opaque_identity (ref i)) done
  done
