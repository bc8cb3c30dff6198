import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import javax.jws.WebParam;
import javax.jws.WebResult;
import javax.jws.WebService;
import javax.jws.soap.SOAPBinding;
import javax.xml.bind.annotation.XmlElement;
import javax.xml.bind.annotation.XmlType;
import javax.xml.ws.Endpoint;

/** The echo of bench/app in Metro, bound by JAXB, on the JDK's HTTP server. */
public class MetroServer {
    static final String BENCH = "urn:lather:bench";

    @XmlType(namespace = BENCH)
    public static class Text {
        @XmlElement(namespace = BENCH, required = true)
        public String text;
    }

    @WebService(targetNamespace = BENCH, name = "Bench", serviceName = "BenchService")
    @SOAPBinding(parameterStyle = SOAPBinding.ParameterStyle.BARE)
    public static class Bench {
        @WebResult(name = "echoResponse", targetNamespace = BENCH)
        public Text echo(@WebParam(name = "echo", targetNamespace = BENCH) Text request) {
            return request;
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 1024);
        server.setExecutor(Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors()));
        Endpoint.create(new Bench()).publish(server.createContext("/tasks"));
        server.start();
        System.out.println("listening on http://127.0.0.1:" + server.getAddress().getPort());
    }
}
