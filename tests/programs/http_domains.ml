let () =
  let socket = Http_service.listen () in
  for _ = 1 to 2 do
    ignore (Domain.spawn (fun () -> Http_service.accept_forever socket))
  done;
  Http_service.accept_forever socket
