package iampolicy

import "testing"

func TestMerge(t *testing.T) {
	const (
		a        = `{"Sid":"A","Effect":"Allow","Action":["s3:Get*","s3:List*"],"Resource":"*"}`
		b        = `{"Sid":"B","Effect":"Allow","Action":"sqs:*","Resource":"*"}`
		mixed    = `{"Effect":"Deny","Action":"*","Resource":"*","Condition":{"StringEquals":{"k":["<a&b>",12345678901234567890,true]}}}`
		variable = `{"Effect":"Allow","Action":"s3:*","Resource":"arn:aws:s3:::${aws:username}"}`
		ec2      = `{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}`
		eks      = `{"Effect":"Allow","Principal":{"Service":"eks.amazonaws.com"},"Action":"sts:AssumeRole"}`
	)
	respelled := "{\n \"Version\": \"2012-10-17\",\n \"Statement\": {\"Resource\": [\"*\"], \"Action\": [\"S3:list*\", \"s3:Get*\"], \"Effect\": \"Allow\"}}"
	tests := map[string]struct{ existing, additions, want string }{
		"nothing yet":                           {"", document(a), document(a)},
		"a new statement goes last":             {document(a), document(a + "," + b + "," + b), document(a + "," + b)},
		"another spelling is not new":           {respelled, document(a), respelled},
		"another principal is new":              {document(eks), document(ec2), document(eks + "," + ec2)},
		"values that a parser would round stay": {document(mixed), document(b), document(mixed + "," + b)},
		"a taken Sid is numbered": {document(a), document(`{"Sid":"A","Effect":"Allow","Action":"sqs:*","Resource":"*"}`),
			document(a + `,{"Action":"sqs:*","Effect":"Allow","Resource":"*","Sid":"A2"}`)},
		"an old Version and the Id stay": {`{"Version":"2008-10-17","Id":"x","Statement":` + variable + `}`, document(b),
			`{"Version":"2008-10-17","Id":"x","Statement":[` + variable + "," + b + `]}`},
		"a variable raises the Version where that is harmless": {`{"Statement":[` + a + `]}`, document(variable), document(a + "," + variable)},
		"and is refused where it is not":                       {`{"Statement":[` + variable + `]}`, document(variable), ""},
		"a broken document is not overwritten":                 {`{"Statement":`, document(a), ""},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got, err := Merge(test.existing, test.additions)
			if got != test.want || (err != nil) != (test.want == "") {
				t.Fatalf("got %s, %v\nwant %s", got, err, test.want)
			}
			if again, _ := Merge(got, test.additions); err == nil && again != got {
				t.Errorf("a second merge gave %s", again)
			}
		})
	}
}

func TestRenderAndSize(t *testing.T) {
	got := Render(Statement{Action: List{"a:b"}, Resource: List{"é&", "y"}})
	if want := document(`{"Effect":"Allow","Action":"a:b","Resource":["é&","y"]}`); got != want {
		t.Errorf("got %s", got)
	}
	if size := Size("{\r\n\t\"é\": 1 }"); size != 7 {
		t.Errorf("size is %d, want 7", size)
	}
}
