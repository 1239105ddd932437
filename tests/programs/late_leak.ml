(* One hot line fills a cache that is forever renewed. In the last quarter of the run, a few of its
   blocks also go into a list that is never emptied. Another line fills a table once. *)

let cache = Array.make 50_000 (0, 0)
let filled_once = Array.init 50_000 (fun i -> (i, i)) (* @once *)
let leaked = Array.make 2_000_000 (0, 0)

let () =
  let seconds = float_of_string Sys.argv.(1) and count = ref 0 in
  let batch leaks =
    for i = 0 to Array.length cache - 1 do
      let pair = (i, !count) in (* @hot *)
      cache.(i) <- pair;
      if leaks && i mod 4 = 0 && !count < Array.length leaked then (leaked.(!count) <- pair; incr count)
    done;
    Gc.major ()
  in
  while Sys.time () < 0.75 *. seconds do batch false done;
  while Sys.time () < seconds do batch true done;
  ignore (Sys.opaque_identity filled_once)
