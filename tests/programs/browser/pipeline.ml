(* Three domains with different habits, then one alone. Usage: pipeline ROUNDS *)
module Index = Map.Make (Int)

let rounds = int_of_string Sys.argv.(1)

let parse () =
  for round = 1 to rounds * 20 do
    let fields = List.init 100 (fun field -> string_of_int (round + field)) in
    ignore (Sys.opaque_identity (String.concat "," fields))
  done

let index () =
  let table = ref Index.empty in
  for key = 1 to rounds * 300 do
    table := Index.add (key * 7919 mod 200_003) (float key, key) !table
  done;
  ignore (Sys.opaque_identity !table)

let buffer () =
  let ring = Array.make 256 Bytes.empty in
  for slot = 1 to rounds * 50 do
    ring.(slot land 255) <- Bytes.make 8192 'x'
  done

let () =
  List.iter Domain.join (List.map Domain.spawn [ parse; index; buffer ]);
  parse ()
