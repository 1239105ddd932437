(* Two phases with a culprit each. The naps spread them over many intervals on any machine. *)
let kept = Array.make 20_000 (0, 0)

let[@inline never] early step =
  for i = 0 to 199_999 do
    kept.(i mod 20_000) <- (step, i) (* @early *)
  done

let[@inline never] churn () =
  for i = 1 to 1_000_000 do
    ignore (Sys.opaque_identity (i, i, i)) (* @churn *)
  done

let table = Hashtbl.create 16

let[@inline never] late step =
  for i = 1 to 40_000 do
    Hashtbl.replace table ((step * 40_000) + i) i (* @late *)
  done

let[@inline never] extra () =
  for i = 1 to 2_000_000 do
    ignore (Sys.opaque_identity (ref i)) (* @extra *)
  done

let[@inline never] phase work =
  for step = 1 to 6 do
    work step;
    churn ();
    Unix.sleepf 0.06
  done

let () =
  phase early;
  Unix.sleepf 0.2;
  phase late;
  if Array.length Sys.argv > 1 then extra ();
  Gc.major ()
