// Command signatures-trial runs the agent's PayL and filter compiler for molecule/bench. It is in no package.
//
// It reads JSON with HTTP requests to train on and to score, in base64, and signatures to compile.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"log"
	"os"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/payl"
	"honeyfarm/internal/signature"
)

func payloadOf(raw []byte) []byte {
	head, body, _ := bytes.Cut(raw, []byte("\r\n\r\n"))
	request := signature.ParseHTTP(head)
	if len(body) > 0 {
		request = append(request, signature.Field{Name: signature.Body, Value: string(body)})
	}
	return request.Payload()
}

func main() {
	var given struct {
		Train, Score [][]byte
		Signatures   []signature.Signature
	}
	if err := json.NewDecoder(os.Stdin).Decode(&given); err != nil {
		log.Fatal(err)
	}
	var model payl.Model
	started := time.Now()
	for _, raw := range given.Train {
		model.Train(payloadOf(raw))
	}
	seconds, scores := time.Since(started).Seconds(), []float64{}
	for _, raw := range given.Score {
		scores = append(scores, model.Score(payloadOf(raw)))
	}
	var rules []signature.Rule
	for _, s := range given.Signatures {
		rules = append(rules, signature.Rule{ID: signature.ID(s.Terms), Signature: s, Blocks: true})
	}
	// The second run shows what one more signature costs.
	compiler, rate := signature.Compiler{Program: signature.CompilerProgram}, config.Default().Signatures.SamplesPerSecond
	compiler.Filter(context.Background(), rules[min(len(rules), 1):], rate)
	started = time.Now()
	filter, err := compiler.Filter(context.Background(), rules, rate)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(map[string]any{
			"training": seconds, "scores": scores, "filter": filter, "compiling": time.Since(started).Seconds(),
		})
	}
	if err != nil {
		log.Fatal(err)
	}
}
