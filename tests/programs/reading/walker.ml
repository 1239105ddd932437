(* [map] allocates for [wide] three times what it does for [narrow], and that is kept. [eval] and
   [eval_all] call each other through List.map, sixty deep. *)
let[@inline never] rec map f = function [] -> [] | first :: rest -> f first :: map f rest
let items = List.init 100 Fun.id
let kept = Array.make 20_000 []

let[@inline never] wide i = kept.(i) <- map succ items (* @wide *)
let[@inline never] narrow i = kept.(i) <- map pred items (* @narrow *)

let[@inline never] rec eval depth =
  if depth = 0 then Array.length (Sys.opaque_identity (Array.make 200 0))
  else Array.length (Sys.opaque_identity (Array.make 2 0)) + eval_all depth

and[@inline never] eval_all depth = List.hd (List.map eval [ depth - 1 ])

let () =
  for i = 0 to Array.length kept - 1 do
    if i mod 4 = 0 then narrow i else wide i;
    ignore (Sys.opaque_identity (eval 60))
  done;
  let before = Unix.gettimeofday () in
  Gc.compact () (* @compact *);
  Printf.printf "%f %f\n" before (Unix.gettimeofday ())
