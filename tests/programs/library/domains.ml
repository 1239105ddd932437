(* Two busy domains and a blocked one, each with an alarm. *)
let churn () =
  let ring = Array.make 100_000 [] in
  for i = 0 to 1_500_000 do
    ring.(i mod Array.length ring) <- [ i; i ]
  done

let strays = Atomic.make 0

let count_starts () =
  let home = Domain.self () and calls = Atomic.make 0 in
  let note () = Atomic.incr (if Domain.self () = home then calls else strays) in
  ignore (Gcblame.create_start_alarm note);
  calls

let () =
  let cycles () = (Gc.quick_stat ()).major_collections in
  let before = cycles () in
  let main_calls = count_starts () in
  let work () =
    let calls = count_starts () in
    churn ();
    calls
  in
  let workers = List.map Domain.join (List.init 2 (fun _ -> Domain.spawn work)) in
  let worker_calls () = List.fold_left (fun sum calls -> sum + Atomic.get calls) 0 workers in
  let while_alive = worker_calls () in
  Domain.join (Domain.spawn Gc.full_major);
  Gc.major ();
  let stat = Gcblame.stat () in
  Printf.printf "cycles %d\nmain_calls %d\nworker_calls %d\nlate_calls %d\nstrays %d\n"
    (cycles () - before) (Atomic.get main_calls) while_alive
    (worker_calls () - while_alive)
    (Atomic.get strays);
  Printf.printf "share_of_cpu %f\ngc_cpu_s %f\ncpu_s %f\nsync %f\npauses %d\nminor_collections %d\n"
    stat.share_of_cpu stat.gc_cpu_s stat.cpu_s stat.phases_s.sync stat.pauses stat.minor_collections
