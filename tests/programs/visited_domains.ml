let in_fiber work = Effect.Deep.try_with work () { effc = (fun _ -> None) }

let together count work =
  List.iter Domain.join (List.init count (fun _ -> Domain.spawn (fun () -> in_fiber work)))

let () =
  Visited.commands :=
    [ ("domain_triples", fun count -> together 2 (fun () -> Visited.triples (int_of_string count)));
      ("domains", fun _ -> Visited.keep_busy (fun () -> together 2 Visited.check_registers));
      ("fiber", fun _ -> Visited.keep_busy (fun () -> in_fiber Visited.check_registers)) ];
  Visited.main ()
