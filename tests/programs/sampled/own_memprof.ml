(* Uses Gc.Memprof at the given rate, from some way into the run, and prints all that it heard.
   Memprof's random numbers are the same in every run, so a plain run prints the same. *)
let heard = ref 0 and digest = ref 0
let hear number = incr heard; digest := (!digest * 31 + number) land 0xffffffffff
let message = Marshal.to_bytes (List.init 40 Fun.id) []

let[@inline never] work () =
  for _ = 1 to 2000 do
    Work.steps 100;
    ignore (Sys.opaque_identity (Marshal.from_bytes message 0))
  done

let profile rate =
  let note (allocation : Gc.Memprof.allocation) =
    hear (allocation.size + 1000 * allocation.n_samples);
    Some 0 in
  ignore (Gc.Memprof.start ~sampling_rate:rate ~callstack_size:0
    { alloc_minor = note; alloc_major = note; promote = (fun _ -> hear 1; None);
      dealloc_minor = (fun _ -> hear 2); dealloc_major = ignore })

let () =
  work ();
  for _ = 1 to 2 do
    profile (float_of_string Sys.argv.(1));
    work ();
    Gc.minor ();
    Gc.Memprof.stop ();
    work ()
  done;
  Printf.printf "%d %d\n" !heard !digest
