(* Allocates 6,000 words every 50 ms, which never fills the minor heap. *)
let () =
  for i = 1 to 20 do
    for j = 1 to 2000 do
      ignore (Sys.opaque_identity (i, j)) (* @pair *)
    done;
    Unix.sleepf 0.05
  done
