(* Every minor collection scans the deep stacks of threads that wait. *)
let rec wait depth = if depth = 0 then (Thread.delay 1000.; 0) else 1 + wait (depth - 1)

let () =
  if Array.mem "fixed" Sys.argv then Gc.set { (Gc.get ()) with minor_heap_size = 4 * 256 * 1024 };
  for _ = 1 to 50 do ignore (Thread.create wait 5000) done;
  Thread.delay 0.1;
  for i = 1 to 50_000_000 do ignore (Sys.opaque_identity (i, i)) done;
  exit 0
