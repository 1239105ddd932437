(* Tests rebuild this with lines added, and know the words of each marked line. *)
let sink = ref (0, 0)
let kept = ref []

let[@inline] pair n = (n, n + 1) (* @inlined *)

let[@inline never] parse n =
  for i = 1 to n do
    (* @insert *)
    ignore (Sys.opaque_identity (i, i, i)); (* @triple *)
    sink := pair i; (* @inliner *)
    if i mod 10 = 0 then kept := i :: !kept (* @kept *)
  done

let[@inline never] spell n =
  for i = 1 to n / 10 do
    ignore (Sys.opaque_identity (List.init 20 (fun j -> i + j))) (* @library *)
  done

let[@inline never] rec nest depth =
  if depth = 0 then 0 else 1 + Array.length (Array.make 1000 0) + nest (depth - 1) (* @nest *)

let[@inline never] ( >>= ) a b = Sys.opaque_identity (a, b)

let () =
  let n = int_of_string Sys.argv.(1) in
  parse n;
  spell n;
  ignore (nest 50);
  for i = 1 to 100 do ignore (i >>= i) done;
  Gc.full_major ();
  exit (if List.length !kept = n / 10 then 0 else 1)
