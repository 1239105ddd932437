(* Uses the installed library. Each scenario prints "key value" lines. *)
let say key value = Printf.printf "%s %.9f\n" key value
let count key value = Printf.printf "%s %d\n" key value
let ring = Array.make 50_000 []

let churn cells =
  for i = 0 to cells - 1 do
    ring.(i mod Array.length ring) <- [ i; i ]
  done

let spin seconds =
  let until = Sys.time () +. seconds in
  while Sys.time () < until do
    ()
  done

let print (stat : Gcblame.stat) =
  let phases = stat.phases_s in
  say "cpu_s" stat.cpu_s;
  say "gc_cpu_s" stat.gc_cpu_s;
  say "share_of_cpu" stat.share_of_cpu;
  say "minor" phases.minor;
  say "mark" phases.mark;
  say "sweep" phases.sweep;
  say "compact" phases.compact;
  say "sync" phases.sync;
  say "other" phases.other;
  count "minor_collections" stat.minor_collections;
  count "major_cycles" stat.major_cycles;
  count "compactions" stat.compactions;
  count "pauses" stat.pauses;
  stat.pause_s
  |> Option.iter (fun (pause : Gcblame.percentiles) ->
         say "p50" pause.p50;
         say "p99" pause.p99;
         say "max" pause.max)

let print_measured f =
  let (), measured = Gcblame.measure f in
  print measured.gc;
  count "minor_words" measured.minor_words;
  count "promoted_words" measured.promoted_words;
  count "direct_major_words" measured.direct_major_words

let whole_run () =
  churn 2_000_000;
  for _ = 1 to 3 do
    Gc.compact ()
  done;
  print (Gcblame.stat ())

let words () =
  let kept = ref [] in
  Gc.minor ();
  print_measured (fun () ->
      for i = 1 to 100_000 do
        kept := i :: !kept
      done;
      ignore (Sys.opaque_identity (Array.make 9_999 0));
      Gc.minor ());
  ignore (Sys.opaque_identity kept)

let explicit collect =
  churn 400_000;
  (* A slow page fault outside the collector spoils one measure, so the median one is shown. *)
  let measure _ = (snd (Gcblame.measure collect)).gc in
  let by_share (a : Gcblame.stat) (b : Gcblame.stat) = compare a.share_of_cpu b.share_of_cpu in
  print (List.nth (List.sort by_share (List.init 9 measure)) 4)

let one_long_pause () =
  let young = 2_000_000 in
  Gc.set { (Gc.get ()) with minor_heap_size = 4 * young };
  Gc.full_major ();
  let kept = ref [] in
  print_measured (fun () ->
      for _ = 1 to 200 do
        Gc.minor ();
        kept := [ Sys.opaque_identity 0 ]
      done;
      for i = 1 to young / 3 do
        kept := i :: !kept
      done;
      let start = Unix.gettimeofday () in
      Gc.minor ();
      say "clocked" (Unix.gettimeofday () -. start))

let slow_finaliser () =
  print_measured (fun () ->
      Gc.finalise
        (fun _ ->
          spin 0.05;
          raise Exit)
        (Sys.opaque_identity (ref 0));
      (try Gc.full_major () with Exit -> count "raised" 1);
      spin 0.05)

let trace work =
  let events = Buffer.create 4096 in
  let note letter () = Buffer.add_char events letter in
  Gc.full_major ();
  let before = (Gc.quick_stat ()).major_collections in
  let start = Gcblame.create_start_alarm (note 'S') in
  let finish = Gc.create_alarm (note 'E') in
  work ();
  Gc.major ();
  Gcblame.delete_alarm start;
  Gc.delete_alarm finish;
  count "cycles" ((Gc.quick_stat ()).major_collections - before);
  churn 500_000;
  Printf.printf "events %s\n" (Buffer.contents events)

let with_threads () =
  let work () =
    for _ = 1 to 20 do
      churn 30_000;
      Thread.yield ()
    done
  in
  List.iter Thread.join (List.init 3 (fun _ -> Thread.create work ()))

(* An alarm that ran late would see allocation that followed the start of its cycle. *)
let promptness () =
  let latest = ref 0 and calls = ref 0 in
  let note () =
    let young_words = (Gc.get ()).minor_heap_size - Gc.get_minor_free () in
    latest := max !latest young_words;
    incr calls
  in
  ignore (Gcblame.create_start_alarm note);
  churn 2_000_000;
  count "calls" !calls;
  count "young_words" !latest

let unruly_alarms () =
  let raised = ref 0 and once = ref 0 and steady = ref 0 in
  let is_expected = ref false in
  let raise_once () =
    if !is_expected then (
      is_expected := false;
      raise Exit)
  in
  let raising = Gcblame.create_start_alarm raise_once in
  let self = ref raising in
  self :=
    Gcblame.create_start_alarm (fun () ->
        incr once;
        Gcblame.delete_alarm !self);
  ignore
    (Gcblame.create_start_alarm (fun () ->
         incr steady;
         Gc.major ();
         Gc.major ()));
  for _ = 1 to 5 do
    try
      is_expected := true;
      Gc.full_major ()
    with Exit -> incr raised
  done;
  count "raised" !raised;
  count "once" !once;
  count "steady" !steady

let forked () =
  churn 500_000;
  let parent = Gcblame.stat () in
  if Unix.fork () = 0 then (
    churn 100_000;
    let child = Gcblame.stat () in
    say "parent_cpu_s" parent.cpu_s;
    print child)
  else ignore (Unix.wait ())

let () =
  match Sys.argv.(1) with
  | "whole_run" -> whole_run ()
  | "nothing" -> print_measured ignore
  | "words" -> words ()
  | "full_major" -> explicit Gc.full_major
  | "compact" -> explicit Gc.compact
  | "one_long_pause" -> one_long_pause ()
  | "slow_finaliser" -> slow_finaliser ()
  | "natural_cycles" -> trace (fun () -> churn 2_000_000)
  | "forced_cycles" -> trace (fun () -> List.iter (fun f -> f ()) Gc.[ full_major; compact; major ])
  | "threaded_cycles" -> trace with_threads
  | "promptness" -> promptness ()
  | "unruly_alarms" -> unruly_alarms ()
  | "forked" -> forked ()
  | "line" -> Format.printf "%a@." Gcblame.pp (Gcblame.stat ())
  | scenario -> failwith scenario
