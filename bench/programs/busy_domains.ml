(* Usage: busy_domains DOMAINS PAIRS. Every domain allocates PAIRS pairs, all at the same site. *)

let () =
  let domains = int_of_string Sys.argv.(1) and pairs = int_of_string Sys.argv.(2) in
  let others = List.init (domains - 1) (fun _ -> Domain.spawn (fun () -> Churn.pairs pairs)) in
  Churn.pairs pairs;
  List.iter Domain.join others
