package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"sync/atomic"
)

func main() {
	greetings := [2]string{"Hello, World.", "Hello, World!"}
	var greeted atomic.Uint64
	http.HandleFunc("GET /{$}", func(reply http.ResponseWriter, _ *http.Request) {
		reply.Header().Set("Content-Type", "text/plain; charset=utf-8")
		io.WriteString(reply, greetings[greeted.Add(1)%2])
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
