(* One hot line renews a cache for each line that is read. If that says "leak", half of its blocks
   also go into a list that is never emptied. Another line fills a table once. The answer to each line
   is the number of major cycles so far. *)

let cache = Array.make 50_000 (0, 0)
let filled_once = Array.init 50_000 (fun i -> (i, i)) (* @once *)
let leaked = Array.make 500_000 (0, 0)
let count = ref 0

let batch leaks =
  for i = 0 to Array.length cache - 1 do
    let pair = (i, !count) in (* @hot *)
    cache.(i) <- pair;
    if leaks && i mod 2 = 0 then (leaked.(!count) <- pair; incr count)
  done;
  Gc.full_major ()

let () =
  try
    while true do
      batch (read_line () = "leak");
      Printf.printf "%d\n%!" (Gc.quick_stat ()).major_collections
    done
  with End_of_file -> ignore (Sys.opaque_identity (filled_once, cache, leaked))
