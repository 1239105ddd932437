let () = Http_service.(accept_forever (listen ()))
