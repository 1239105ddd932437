(* With MEMPROF_RATE set, does the least that a profiler built on Gc.Memprof must: counts samples
   and promotions by whole stack. It resolves no names and writes no file. *)

type counts = { mutable sampled : int; mutable promoted : int }

let by_stack : (int, counts) Hashtbl.t = Hashtbl.create 4096

let sample (block : Gc.Memprof.allocation) =
  let mix hash (entry : Printexc.raw_backtrace_entry) = (hash * 31) + (entry :> int) in
  let stack = Array.fold_left mix 0 (Printexc.raw_backtrace_entries block.callstack) in
  let counts =
    try Hashtbl.find by_stack stack
    with Not_found ->
      let counts = { sampled = 0; promoted = 0 } in
      Hashtbl.add by_stack stack counts;
      counts
  in
  counts.sampled <- counts.sampled + block.n_samples;
  Some counts

let promote counts =
  counts.promoted <- counts.promoted + 1;
  Some counts

let start rate =
  let tracker = { Gc.Memprof.null_tracker with alloc_minor = sample; alloc_major = sample; promote } in
  ignore (Gc.Memprof.start ~sampling_rate:(float_of_string rate) tracker);
  at_exit (fun () ->
      Gc.Memprof.stop ();
      if Hashtbl.length by_stack = 0 then failwith "Gc.Memprof took no sample")

let () = Option.iter start (Sys.getenv_opt "MEMPROF_RATE")
