(* Usage: mapping ROUNDS. Nearly all of its words are allocated inside the standard library. *)
let quoted = {|a " b|}
let tagged = {id|(* |} |id}
let items = List.init 100 Fun.id

let[@inline never] one () = ignore (Sys.opaque_identity (List.map succ items))
let[@inline never] two () = ignore (Sys.opaque_identity (List.map2 ( + ) items items))

let () =
  for _ = 1 to int_of_string Sys.argv.(1) do one () done;
  for _ = 1 to 1000 do two () done
