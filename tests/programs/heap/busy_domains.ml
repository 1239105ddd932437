let () = Busy.main (fun work -> ignore (Domain.spawn work))
