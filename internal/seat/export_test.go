package seat

// AWSScope is for hosts that no test may dial.
func AWSScope(host string) (service, region string) { return awsScope(host) }
