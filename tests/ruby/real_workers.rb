# Sends each release's calls through the real libraries, and runs every job in every release's class.
# The input has `releases`: the code of each, with a class named Probe. Nothing is connected to.
require "json"
require "logger"
require "active_support/all"
require "active_job"
require "action_mailer"
require "sidekiq"
require "sidekiq/testing"

Sidekiq.logger = ActiveJob::Base.logger = Logger.new(nil)
ActiveJob::Base.queue_adapter = :test
ActionMailer::Base.delivery_job = ActionMailer::MailDeliveryJob
ActionMailer::Base.delivery_method = :test

def queued
  jobs = Sidekiq::Worker.jobs + ActiveJob::Base.queue_adapter.enqueued_jobs.map { _1.select { |key| key.is_a?(String) } }
  Sidekiq::Worker.clear_all
  ActiveJob::Base.queue_adapter.enqueued_jobs.clear
  JSON.parse(JSON.generate(jobs))
end

def id_of(job)
  return job["class"] if job["class"]
  job["job_class"].end_with?("MailDeliveryJob") ? job["arguments"].first(2).join("#") : job["job_class"]
end

def runs?(job)
  job["class"] ? job["class"].constantize.new.perform(*job["args"]) : ActiveJob::Base.execute(job)
  true
rescue ArgumentError, KeyError, NameError
  false
end

def load_release(code)
  Object.send(:remove_const, :Probe) if Object.const_defined?(:Probe)
  ActiveSupport::Dependencies.clear if defined?(ActiveSupport::Dependencies.clear)
  TOPLEVEL_BINDING.eval(code)
  queued
end

releases = JSON.parse($stdin.read)
sent = releases.map { |code| load_release(code) }
runs = releases.map do |code|
  load_release(code)
  sent.map { |jobs| jobs.all? { |job| runs?(job.deep_dup) } }
end
puts JSON.generate(ids: sent.map { |jobs| jobs.map { id_of(_1) } }, queues: sent.map { |jobs| jobs.map { _1["queue"] || _1["queue_name"] } }, runs: runs)
