(* Domains that wait for each other. *)
let work parts = Troubles.churn (150_000_000 * Troubles.scale / parts)

let too_many () =
  let count = if Troubles.fixed then 1 else 4 * Domain.recommended_domain_count () in
  let others = List.init (count - 1) (fun _ -> Domain.spawn (fun () -> work count)) in
  work count;
  List.iter Domain.join others

let idle () = if Troubles.fixed then work 1 else Domain.join (Domain.spawn (fun () -> work 1))

let () = match Sys.argv.(1) with "too_many_domains" -> too_many () | "idle_domain" -> idle () | _ -> ()
